export function code(text: string): string {
  return text === '' ? '' : `\`${text}\``;
}

/** Keeps `<container>` and `*` in prose from being read as markup. */
export function prose(text = ''): string {
  return text.replaceAll(/(`[^`]*`)|[<*]/g, (match, span?: string) => span ?? `\\${match}`);
}

export function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n');
}

export function page(title: string, ...blocks: (string | undefined | false)[]): string {
  const notice = '<!-- Generated from the code by `npm run docs`. Change the tables there. -->';
  return `${[notice, `# ${title}`, ...blocks].filter(Boolean).join('\n\n')}\n`;
}
