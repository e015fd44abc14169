export * from './bus.ts';
export { LAST_PRIORITY, QUEUE_NAMES, type KeyQueue, type QueueDepth, type QueueName } from './key-queue.ts';
export { readRedisSettings, type RedisSettings } from './redis-client.ts';
