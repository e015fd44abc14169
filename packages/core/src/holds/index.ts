// What a VPA's annotations hold back: set by its user, or remembered by the updater.
export * from './back-off.ts';
export * from './change-window.ts';
export * from './stored.ts';
export * from './unknown-annotations.ts';
export * from './user-holds.ts';
