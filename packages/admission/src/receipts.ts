import type { Bus } from '@snug/bus';

const GATHER_MS = 50;

/** Tells the updater of admitted pods. A burst becomes one job a VPA, sent well clear of any answer. */
export function receiptSender(bus: Bus): (vpaKey: string) => void {
  const waiting = new Set<string>();
  const send = (): void => {
    for (const key of waiting) void bus.queue('receipts').add(key);
    waiting.clear();
  };
  return (vpaKey) => {
    if (waiting.size === 0) setTimeout(send, GATHER_MS);
    waiting.add(vpaKey);
  };
}
