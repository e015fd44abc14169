export * from './published-settings.ts';
export * from './update-sources.ts';
