/** Fixed, since two recommenders that counted differently could both hold a namespace. */
export const SHARD_COUNT = 16;
