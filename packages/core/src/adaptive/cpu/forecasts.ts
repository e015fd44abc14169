import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../units/index.ts';
import { keptOver, rateFor, SLOT_MS, smoothed } from '../slot.ts';
import { addToProfile, newProfile, usualMean, usualPeak, type DailyProfile } from './daily-profile.ts';

const FAST_RATE = rateFor(11 * MINUTE_MS);
const RECENT_RATE = rateFor(30 * MINUTE_MS);
const STEADY_RATE = rateFor(4 * HOUR_MS);
const RAMP_AHEAD_MS = 75 * MINUTE_MS;
const BUSY_LEVEL_KEPT = 1 - rateFor(DAY_MS);
/** Usage past this share of the last busy level may be the start of the same work again. */
const WAKING_SHARE = 0.1;
/** Usage beyond this multiple of an average is a spike, and moves that average no further. */
export const SPIKE_RATIO = 1.5;

/** An average, and how far usage strays from it. */
interface Level {
  mean: number;
  spread: number;
}

/** What the forecasts are made from, in millicores. */
export interface Signals {
  latest: number;
  /** The lower of the last two slots: a rise counts once it has lasted. */
  sustained: number;
  fast: Level;
  recent: Level;
  steady: number;
  /** The highest sustained usage, fading. */
  busyLevel: number;
  /** What earlier days had at this time, and have in store. */
  usualNow: number;
  usualRise: number;
  usualPeak: number;
  profile: DailyProfile;
}

interface Forecaster {
  name: string;
  basis: string;
  forecast(signals: Signals): number;
}

const upperEdge = ({ mean, spread }: Level): number => mean + 2 * spread;
const recentEdge = ({ recent, sustained }: Signals): number => Math.max(upperEdge(recent), sustained);

/** The stored state is in this order. */
export const FORECASTERS: readonly Forecaster[] = [
  { name: 'steady', basis: 'the last hours without their spikes', forecast: ({ steady }) => steady },
  {
    name: 'recent',
    basis: 'the last half hour and its spread',
    forecast: recentEdge,
  },
  {
    name: 'burst',
    basis: 'the last ten minutes',
    forecast: ({ recent, sustained }) => Math.max(sustained, recent.mean / 2),
  },
  {
    name: 'daily-ramp',
    basis: 'the last minutes, plus the rise that followed on earlier days',
    forecast: ({ fast, usualRise }) => upperEdge(fast) + usualRise,
  },
  {
    name: 'daily-peak',
    basis: 'the peak at this time on earlier days',
    forecast: ({ usualPeak: peak, sustained }) => Math.max(peak, sustained),
  },
  {
    name: 'jump',
    basis: 'the last five minutes',
    forecast: ({ recent, latest }) => Math.max(latest, recent.mean),
  },
  {
    name: 'on-off',
    basis: 'the level of the last busy spell',
    forecast: (signals) =>
      signals.latest > WAKING_SHARE * signals.busyLevel
        ? Math.max(signals.busyLevel, signals.latest)
        : recentEdge(signals),
  },
];

export function newSignals(usage: number): Signals {
  return {
    latest: usage,
    sustained: usage,
    fast: { mean: usage, spread: 0 },
    recent: { mean: usage, spread: 0 },
    steady: usage,
    busyLevel: usage,
    usualNow: usage,
    usualRise: 0,
    usualPeak: 0,
    profile: newProfile(),
  };
}

export function observe(signals: Signals, usage: number, timeMs: number, slots: number): void {
  const { fast, recent, profile } = signals;
  const calm = Math.min(usage, SPIKE_RATIO * recent.mean);
  track(fast, Math.min(usage, SPIKE_RATIO * Math.max(signals.latest, recent.mean)), FAST_RATE, slots);
  track(recent, calm, RECENT_RATE, slots);
  signals.steady = smoothed(
    signals.steady,
    Math.min(usage, SPIKE_RATIO * signals.steady),
    STEADY_RATE,
    slots,
  );
  signals.sustained = Math.min(usage, signals.latest);
  signals.busyLevel = Math.max(signals.sustained, signals.busyLevel * keptOver(BUSY_LEVEL_KEPT, slots));
  signals.latest = usage;

  for (let back = slots - 1; back >= 0; back--)
    addToProfile(profile, Math.max(0, timeMs - back * SLOT_MS), usage, calm);
  signals.usualNow = smoothed(
    signals.usualNow,
    usualMean(profile, timeMs, timeMs) || usage,
    RECENT_RATE,
    slots,
  );
  signals.usualRise = Math.max(0, usualMean(profile, timeMs, timeMs + RAMP_AHEAD_MS) - signals.usualNow);
  signals.usualPeak = usualPeak(profile, timeMs, timeMs + slots * SLOT_MS);
}

function track(level: Level, usage: number, rate: number, slots: number): void {
  // A dip says less about the next peak than a rise does.
  const stray = Math.max(usage - level.mean, (level.mean - usage) / 2);
  level.spread = smoothed(level.spread, stray, RECENT_RATE, slots);
  level.mean = smoothed(level.mean, usage, rate, slots);
}
