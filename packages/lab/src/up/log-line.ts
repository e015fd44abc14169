const ROUTINE_LEVELS = ['debug', 'info'];
const NAME_WIDTH = 11;

export interface LogLine {
  text: string;
  isRoutine: boolean;
}

/** A process's JSON log line as people like to read it. Anything else passes as it is. */
export function readableLogLine(name: string, line: string): LogLine {
  const record = parseRecord(line);
  const source = name.padEnd(NAME_WIDTH);
  if (!record) return { text: `${clock(Date.now())} ${source} ${line}`, isRoutine: false };

  const { level, time, msg, role: _role, ...fields } = record;
  const isRoutine = ROUTINE_LEVELS.includes(String(level));
  const words = [
    ...(isRoutine ? [] : [`${String(level).toUpperCase()}:`]),
    plain(msg, /^[^\p{Cc}]*$/u),
    ...Object.entries(fields).map(([key, value]) => `${key}=${plain(value, /^[^\s\p{Cc}]+$/u)}`),
  ];
  return { text: `${clock(Date.parse(String(time)) || Date.now())} ${source} ${words.join(' ')}`, isRoutine };
}

function parseRecord(line: string): Record<string, unknown> | undefined {
  try {
    const record = JSON.parse(line) as Record<string, unknown> | null;
    return typeof record?.msg === 'string' ? record : undefined;
  } catch {
    return undefined;
  }
}

/** Quoted unless it is safe, so that text from the cluster cannot steer the terminal. */
function plain(value: unknown, safe: RegExp): string {
  return typeof value === 'string' && safe.test(value) ? value : JSON.stringify(value);
}

function clock(epochMs: number): string {
  return new Date(epochMs).toTimeString().slice(0, 8);
}
