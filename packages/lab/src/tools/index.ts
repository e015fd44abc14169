export { KUBERNETES_VERSION, LAB_TOOL_NAMES, TOOL_NAMES } from './catalogue.ts';
export type { ToolName } from './catalogue.ts';
export * from './resolve.ts';
export * from './docker.ts';
