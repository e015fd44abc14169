export * from './fit-feed.ts';
export * from './link-maps.ts';
export * from './node-orders.ts';
export * from './shared-budget.ts';
