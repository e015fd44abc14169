export * from './buckets.ts';
export * from './catalogue.ts';
export * from './health.ts';
export * from './status-server.ts';
export { Counter, Gauge, Histogram, Registry } from 'prom-client';
