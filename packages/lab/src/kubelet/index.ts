export * from './kubelet.ts';
