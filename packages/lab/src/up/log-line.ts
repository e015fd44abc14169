import { isObject, parseJson } from '@snug/core/api';
import { printable } from '@snug/runtime/terminal';

const ROUTINE_LEVELS = ['debug', 'info'];
const NAME_WIDTH = 11;

export interface LogLine {
  text: string;
  isRoutine: boolean;
}

/** A process's JSON log line as people like to read it. Cluster text in it cannot steer the terminal. */
export function readableLogLine(name: string, line: string): LogLine {
  const record = parseJson(line);
  const source = name.padEnd(NAME_WIDTH);
  if (!isObject(record) || typeof record.msg !== 'string') {
    return { text: `${clock(Date.now())} ${source} ${printable(line)}`, isRoutine: false };
  }

  const { level, time, msg, role: _role, ...fields } = record;
  const isCalm = ROUTINE_LEVELS.includes(String(level));
  // Routine for a replica, but under `snug up` it is why nothing happens.
  const isStandby = msg === 'Standing by';
  const words = [
    ...(isCalm ? [] : [`${String(level).toUpperCase()}:`]),
    plain(msg, /^[^\p{Cc}]*$/u),
    ...(isStandby ? ['while another Snug runs, or for 15 s after one was killed:'] : []),
    ...Object.entries(fields).map(([key, value]) => `${key}=${plain(value, /^[^\s\p{Cc}]+$/u)}`),
  ];
  return {
    text: `${clock(Date.parse(String(time)) || Date.now())} ${source} ${printable(words.join(' '))}`,
    isRoutine: isCalm && !isStandby,
  };
}

/** Quoted unless it reads well bare. */
function plain(value: unknown, safe: RegExp): string {
  return typeof value === 'string' && safe.test(value) ? value : JSON.stringify(value);
}

function clock(epochMs: number): string {
  return new Date(epochMs).toTimeString().slice(0, 8);
}
