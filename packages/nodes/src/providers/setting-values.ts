/** Reads a switch as YAML 1.1 and INI files spell it. Empty is false. */
export function readSwitch(text: string, name: string): boolean {
  if (/^(true|yes|on|y|1)$/i.test(text)) return true;
  if (/^(false|no|off|n|0|)$/i.test(text)) return false;
  throw new Error(`${name} is ${JSON.stringify(text)}: write true or false`);
}

export function readCount(text: string | undefined, name: string, fallback: number): number {
  if (text === undefined || text.trim() === '') return fallback;
  if (!/^\+?\d{1,9}$/.test(text.trim()))
    throw new Error(`${name} is ${JSON.stringify(text)}: write a whole number`);
  return Number(text);
}

export function checkedSizes(minSize: number, maxSize: number): { minSize: number; maxSize: number } {
  if (minSize > maxSize) throw new Error(`its minimum size ${minSize} is above its maximum ${maxSize}`);
  return { minSize, maxSize };
}
