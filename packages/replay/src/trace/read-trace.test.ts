import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { findTraceFiles, readTrace, sourceNames } from './index.ts';

const HEADER = 'timestamp,cpu_cores,memory_bytes\n';
const PLAIN = `${HEADER}1735689600,0.25,536870912\n1735689900,1.125,1073741824\n`;
const SAMPLES = [
  { timeMs: 1735689600_000, cpuCores: 0.25, memoryBytes: 536870912 },
  { timeMs: 1735689900_000, cpuCores: 1.125, memoryBytes: 1073741824 },
];

describe('reading a trace', () => {
  let folder;
  before(() => (folder = mkdtempSync(join(tmpdir(), 'snug-trace-'))));
  after(() => rmSync(folder, { recursive: true }));
  const read = (content, options?) => {
    writeFileSync(join(folder, 'web.csv'), content);
    return readTrace(join(folder, 'web.csv'), options);
  };

  for (const [name, content] of Object.entries({
    'the plain form': PLAIN,
    'gzip, whatever the name': gzipSync(PLAIN),
    'a BOM and CRLF': `\ufeff${PLAIN.replaceAll('\n', '\r\n')}`,
    'old Mac line ends': PLAIN.replaceAll('\n', '\r'),
    'UTF-16 with tabs': Buffer.from(`\ufeff${PLAIN.replaceAll(',', '\t')}`, 'utf16le'),
    'semicolons and decimal commas': PLAIN.replaceAll(',', ';').replaceAll('.', ','),
    'title rows, blank lines and a total': `CPU and memory over time\n\n${PLAIN}\n,,\nTotal,1.375,1\n`,
    'other order and case': 'Memory Bytes,note,CPU,Time\n512Mi,"a\nb",250m,1735689600\n1Gi,,1125m,1735689900',
    'ISO times, unsorted': `${HEADER}2025-01-01T01:05:00+01:00,1.125,1Gi\n2025-01-01 00:00,.25,512 MiB`,
    'milliseconds and nanoseconds': `${HEADER}1735689600000,2.5e-1,512Mi\n1735689900000000000,1.125,1Gi`,
    'units in the header': 'time,cpu (millicores),memory [MiB]\n1735689600,250,512\n1735689900,1125,1024',
    'a row of units': 'time,cpu,memory\ns,m,MiB\n1735689600,250,512\n1735689900,1125,1024',
    'grouped thousands': `${HEADER}1735689600,"0,25",536.870.912\n1735689900,"1,125",1\u00a0073\u00a0741\u00a0824`,
    'semicolons and decimal points': 'time;cpu;memory\n1735689600;250m;512Mi\n1735689900;1.125;1.000Gi',
    'thousands that another cell proves':
      'time;cpu m;memory MiB\n1735689600;250,0;512\n1735689900;1.125;1.024',
    'a log of kubectl top': `CPU and memory over time\n  TIME        NAME   CPU(cores)   MEMORY(bytes)\n  1735689600  web-a  250m         512Mi\n  1735689900  web-b  1125m        1024Mi  `,
    'dates without leading zeros': `${HEADER}2025/1/1 0:00,0.25,512Mi\n2025/1/1 0:05,1.125,1Gi`,
    'the day in a column of its own':
      'Date,Time,cpu,memory\n2025-01-01,00:00:00,0.25,512Mi\n2025-01-01,0:05,1.125,1Gi',
    'two exports joined': PLAIN + PLAIN,
    'two exports joined, the second in capitals with a BOM': `${PLAIN}\ufeff${PLAIN.toUpperCase()}`,
    'two exports joined, each with a row of units':
      'time,cpu,memory\ns,m,MiB\n1735689600,250,512\ntime,cpu,memory\ns,m,MiB\n1735689900,1125,1024',
    'a unit that ISO times do not need':
      'date,cpu,memory\nday,cores,MiB\n2025-01-01,0.25,512\n2025-01-01 00:05,1.125,1024',
    'a row of types': PLAIN.replace('\n', '\ntimestamp,double,long\n'),
    "Grafana's titles": PLAIN.replace(HEADER, 'Time,CPU Usage,Memory Usage (WSS)\n'),
    "Grafana's short numbers":
      'time,cpu (millicores),Memory (MiB)\n1735689600,250,512\n1735689900,1.1250 K,1.0240 K',
    "JavaScript's dates": `${HEADER}Wed Jan 01 2025 01:00:00 GMT+0100 (Central European Standard Time),0.25,512Mi\nWed Jan 01 2025 00:05:00 GMT+0000,1.125,1Gi`,
    'kilobytes with their letter':
      'time,cpu,Mem (KB)\n1735689600,0.25,536870.912 K\n1735689900,1.125,"1,073,741.824 K"',
    'short numbers with a decimal comma':
      'time;cpu_m;Memory (KiB)\n1735689600;0,25 K;524288\n1735689900;1125;1048576',
    'kilobytes under megabytes':
      'time,cpu,Memory (MB)\n1735689600,0.25,536870.912 K\n1735689900,1.125,1.073741824 K',
    'a header again below a row of units':
      'time,cpu,memory\ns,millicores,MiB\ntime,cpu,memory\n1735689600,250,512\n1735689900,1125,1024',
    'ISO times without marks': `${HEADER}20250101T010000+0100,0.25,512Mi\n202501010005,1.125,1Gi`,
    'a twelve-hour clock': `${HEADER}2025-01-01 12:00:00 AM,0.25,512Mi\n2024-12-31 7:05 pm -05:00,1.125,1Gi`,
    "R's write.table":
      '"time" "cpu" "memory"\n"7" 1735689600 0.25 536870912\n"9" 1735689900 1.125 1073741824\n',
    "R's write.table with commas and one more column":
      '"time","cpu","memory","pod"\n"1","2025-01-01 00:00",0.25,"512Mi","a"\n"2","2025-01-01 00:05",1.125,"1Gi","a"',
    "R's write.table with one more column":
      '"pod" "time" "cpu" "memory"\n"1" "a" 1735689600 0.25 536870912\n"2" "a" 1735689900 1.125 1073741824',
    'row numbers without a title or quotes':
      'time\tcpu\tmemory\n1\t1735689600\t0.25\t512Mi\n2\t1735689900\t1.125\t1Gi',
    'a printed data frame':
      '         time    cpu memory\n0  1735689600  0.250  512Mi\n1  1735689900  1.125    1Gi',
    "psql's footer": `${PLAIN}(2 rows)\n`,
    'a pod that is named like a total': `pod,${HEADER}sum-0,Wed Jan 01 2025 00:00:00 GMT+0000,0.25,512Mi\nsum-0,1735689900,1.125,1Gi`,
    'a comment that names the columns': `# timestamp, cpu, memory\n${PLAIN}`,
    'titles that name the columns': `Time CPU Memory\n\nTime, CPU, Memory\n${PLAIN.replaceAll(',', ';')}`,
    'a row of aggregates': PLAIN.replace('\n', '\nUTC,mean,max\n'),
    'a row with one unit': PLAIN.replace('\n', '\n,cores,\n'),
    'a micro sign':
      'time (µs),cpu (µcores),memory\n1735689600000000,250000,512Mi\n1735689900000000,1125000,1Gi',
  })) {
    it(`gives the same samples for ${name}`, async () => {
      const { samples, warnings } = await read(content);
      assert.deepEqual([samples, warnings.filter((text) => !text.includes('summary row'))], [SAMPLES, []]);
    });
  }

  it('sees that one pod follows another, once the order of their dates is known', async () => {
    const rows = ['1/10/2025,a', '1/12/2025,a', '1/13/2025,a', '1/14/2025,b'].map((row) => `${row},0.5,1Gi`);
    assert.deepEqual((await read(['time,pod,cpu,memory', ...rows].join('\n'))).warnings, []);
  });

  for (const dates of [
    ['1/12/2025 23:55', '1/13/2025 0:00'],
    ['1/12/25 11:55:00 PM', '1/13/25 12:00:00 AM'],
    ['12/01/2025 23:55', '13/01/2025 00:00'],
    ['12.01.25 23:55', '13.01.25 00:00'],
  ]) {
    it(`finds the day in ${dates.join(' and ')}`, async () => {
      const { samples } = await read(HEADER + dates.map((date) => `${date},1,1Gi\n`).join(''));
      assert.deepEqual(
        samples.map(({ timeMs }) => timeMs),
        [Date.UTC(2025, 0, 12, 23, 55), Date.UTC(2025, 0, 13)],
      );
    });
  }

  for (const [name, content, message] of [
    ['an empty file', '', /web\.csv: the file is empty/],
    ['a header alone', HEADER, /line 1: there are no samples/],
    ['no header', '1735689600,1,1\n', /line 1: no header/],
    ['a missing column', 'x\ntimestamp,cpu_cores\n1,1', /line 2: the header has no memory_bytes column/],
    [
      'percentages',
      'time,cpu %,memory\n1,1,1Gi',
      /line 1: the header has no cpu_cores column.* export amounts/,
    ],
    ['utilisation', 'time,pod_cpu_utilization,memory\n1,1,1Gi', /often a percentage/],
    [
      'a counter',
      'time,container_cpu_usage_seconds_total,memory\n1,1,1Gi',
      /is a counter, so export its rate/,
    ],
    ['a counter beside the CPU', 'time,cpu,cpu_seconds,rss\n1,1,1,1Gi', /no memory_bytes column.* rename/],
    [
      'unknown titles',
      'Zeit;CPU (Kerne);Speicher\n1;1;1Gi',
      /line 1: .* only "Zeit", "CPU \(Kerne\)", "Speicher": rename/,
    ],
    ['nanocores under cpu_cores', `${HEADER}1,613000000,1Gi`, /too large: .* cpu_nanocores/],
    [
      'percentages in a row of units',
      'time,cpu,memory\ns,percent,MiB\n1,12.5,1',
      /line 2: the unit "percent"/,
    ],
    [
      'a unit against its title',
      PLAIN.replace('\n', '\ns,microcores,bytes\n'),
      /line 2: the unit "microcores"/,
    ],
    ['an unknown unit', PLAIN.replace('\n', '\ns,cores,pages\n'), /line 2: the unit "pages"/],
    ['a unit in another script', PLAIN.replace('\n', '\ns,cores,Мбайт\n'), /line 2: the unit "Мбайт"/],
    [
      'a second export in other units',
      `${PLAIN}timestamp,cpu_m,memory_mib\n1,250,512`,
      /line 4: a second header/,
    ],
    [
      'a second export in another order',
      `${PLAIN}timestamp,memory_bytes,cpu_cores\n1,1,1`,
      /line 4: a second header/,
    ],
    [
      'a second row of other units',
      'time,cpu,memory\ns,m,MiB\n1,1,1\ns,m,GiB\n2,1,1',
      /line 4: the unit "GiB"/,
    ],
    ['two CPU columns', 'time,cpu,cpu usage,memory\n', /line 1: "cpu" and "cpu usage" could each/],
    ['a comma that may be either mark', `${HEADER}1,"1,234",1Gi`, /line 2: "1,234" .* is ambiguous/],
    ['mixed decimal marks', `${HEADER}1,"0,5",1Gi\n2,1.234,1Gi`, /line 3: "1.234" .* is ambiguous/],
    ['unquoted decimal commas', `${HEADER}1,0,25,536870912`, /line 2: 4 fields under a header of 3/],
    ['decimal commas after the times 1 and 2', `${HEADER}1,0,25,1Gi\n2,0,5,1Gi`, /line 2: 4 fields under/],
    ['a local date', `${HEADER}01/02/2025 10:00,1,1Gi`, /line 2: .* day and month/],
    ['a short year that may come first', `${HEADER}25/01/13 10:00,1,1Gi`, /line 2: .* day and year/],
    ['dates in both orders', `${HEADER}1/13/2025,1,1Gi\n14/1/2025,1,1Gi`, /line 3: .* order of those above/],
    ['a bad time in an incomplete row', `${PLAIN}2025-13-01,,1Gi`, /line 4: .* is not a time/],
    ['a date that does not exist', `${HEADER}2025-02-30T00:00Z,1,1Gi`, /line 2: .* is not a time/],
    ['millibytes', `${HEADER}1,1,512m`, /line 2: "512m" .* unit/],
    ['memory without a unit', 'time,cpu,memory\n1,1,512', /line 2: "512" .* has no unit/],
    ['a negative value', `${PLAIN}1,-1,1Gi`, /line 4: "-1" .* is negative/],
    ['a word for a number', `${PLAIN}\n1,about 1,1Gi`, /line 5: "about 1" .* is not a number/],
    ['two values for one time', `${PLAIN}1735689600,9,1Gi`, /line 4: the time of line 2 again/],
    [
      'points that may group thousands',
      'time;cpu;memory MiB\n1;1;950\n2;1;1.020',
      /line 3: "1.020" .* ambiguous/,
    ],
    ['the same between tabs', 'time\tcpu m\tmemory\n1\t1.013\t1Gi', /line 2: "1.013" .* ambiguous/],
    ['day numbers', `${HEADER}45952,1,1Gi\n45952.003472,2,1Gi`, /line 2: "45952" .* day number/],
    ['rounded times', `${HEADER}1.76109E+12,1,1Gi\n1.76109E+12,2,1Gi`, /line 3: .* rounded the times/],
    [
      'a repeated local hour',
      `${HEADER}2025-10-26 01:30,1,1Gi\n2025-10-26 02:30,1,1Gi\n2025-10-26 02:30,2,1Gi`,
      /line 4: .* clocks went back/,
    ],
    [
      'two containers in local time',
      `${HEADER}2025-10-26 02:30,1,1Gi\n2025-10-26 02:30,2,1Gi`,
      /values: keep one container/,
    ],
    [
      'a space in a value between spaces',
      'time cpu memory\n2025-01-01 00:00 1 1Gi',
      /line 2: .* holds a space/,
    ],
    [
      "a day in JavaScript's form that does not exist",
      `${HEADER}Mon Feb 31 2025 09:00:00 GMT+0100,1,1Gi`,
      /line 2: .* not a time/,
    ],
    ['an afternoon hour past twelve', `${HEADER}2025-01-01 13:05:00 PM,1,1Gi`, /line 2: .* not a time/],
    ['nanocores', 'time,cpu,memory\n1,613000000,1Gi', /line 2: .* too large: .* cpu_nanocores/],
    [
      'a row with more words than titles',
      'time pod cpu memory\n1 web-0 app 250m 1Gi',
      /line 1: the rows below do not line up/,
    ],
    ['an open quote', 'time,cpu,memory,note\n1,1,1Gi,"a\n2,1,1Gi,b\n', /line 2: a closing quote/],
    ['an endless row', PLAIN + 'x'.repeat(1e6), /line 4: the row does not end/],
    ['gzip that is cut short', gzipSync(PLAIN).subarray(0, 40), /cut short/],
  ] as const) {
    it(`names the cause for ${name}`, () => assert.rejects(read(content), { name: 'TraceError', message }));
  }

  it('leaves out rows without a value, and says so', async () => {
    const { samples, warnings } = await read(`${PLAIN}1735690200,NaN,1Gi\n1735690500,1,\n,1,1Gi\n`);
    assert.deepEqual(samples, SAMPLES);
    assert.deepEqual(warnings, ['line 4: no value in column "cpu_cores"; left out 3 incomplete rows']);
  });

  const rowsOf = (coresAt) =>
    HEADER +
    Array.from({ length: 300 }, (_, row) => `${1735689600 + 60 * row},${coresAt(row)},1Gi\n`).join('');

  it('takes neither a daily wave nor a step for a counter', async () => {
    for (const coresAt of [(row) => 2 + Math.sin(row / 46), (row) => (row < 100 ? 0.5 : 1.5)])
      assert.deepEqual((await read(rowsOf(coresAt))).warnings, []);
  });

  for (const [name, content, warning] of [
    ['a counter, also across a restart', rowsOf((row) => (row % 200) / 4), /^line 2: CPU hardly ever falls/],
    ['millicores under cpu_cores', `${HEADER}1735689600,613,1Gi`, /613 cores: .* like cpu_millicores$/],
    [
      'thousands by a point between commas',
      'time,cpu m,memory MiB\n1,250,980\n2,250,1.500',
      /^line 3: .* write 1500/,
    ],
    [
      'thousands by a comma between semicolons',
      'time;cpu m;memory MiB\n1;250;980\n2;250;1,500',
      /^line 3: .* write 1500/,
    ],
    ['milliseconds from zero', `${HEADER}0,1,1Gi\n300000,1,1Gi`, /^line 2: the samples are 3d.* apart/],
    [
      'seconds under milliseconds',
      'time [ms],cpu_cores,memory\n1735689600,1,1Gi\n1735689900,1,1Gi',
      /are 300ms apart/,
    ],
    ['millicores under cores', 'time,CPU(cores),memory\n1,413,1Gi', /^line 2: "413" .* read as 413 cores/],
    [
      'whole numbers under the title of kubectl top',
      'time,CPU(cores),memory\n1,120,1Gi',
      /read as 120 cores/,
    ],
    [
      'a first call of kubectl top that failed',
      'time pod cpu memory\n1 \n2 web-0 250m 1Gi',
      /^line 2: no value/,
    ],
    ['thousands of kibibytes', 'time,cpu,Memory (KiB)\n1,1,524 K', /^line 2: "524 K" .* read as kilobytes/],
    ['8 GiB in kibibytes, without a unit', 'time,cpu,memory\n1,1,8388608', /read as 8388608 bytes/],
    ['mebibytes under bytes', 'time,cpu,MEMORY(bytes)\n1,1,933', /^line 2: "933" .* read as 933 bytes/],
    [
      'whole numbers of CPU without a unit',
      'time,cpu,memory\n1,21,1Gi\n2,24,1Gi',
      /^line 3: .* read as 24 cores/,
    ],
    [
      'two pods at once',
      'time,pod,cpu,memory\n1,web,1,1Gi\n2,db,1,1Gi\n3,web,1,1Gi',
      /^line 3: "db" runs beside "web"/,
    ],
  ] as const) {
    it(`warns of ${name}`, async () => assert.match((await read(content)).warnings.join('\n'), warning));
  }

  for (const [name, strays, kept] of [
    ['leaves out a time that was cut short', ['13042'], 200],
    ['leaves out times far before and after', ['0', '2735689600'], 200],
    ['keeps a sample from a week before', ['1735000000'], 201],
    ['keeps a past of more than a hundredth', ['1', '2', '3'], 203],
  ] as const) {
    it(name, async () => {
      const times = [...Array.from({ length: 200 }, (_, row) => 1735689600 + 300 * row), ...strays];
      const { samples, warnings } = await read(HEADER + times.map((time) => `${time},0.5,1Gi\n`).join(''));
      assert.equal(samples.length, kept);
      assert.match(warnings.join(), kept === 200 ? /^line 202: the time, on 1970-01-01, is far/ : /^$/);
    });
  }

  it('reads seconds since a start, also where they could be day numbers', async () => {
    const { samples } = await read(`${HEADER}45000,1,1Gi\n45300,1,1Gi`);
    assert.deepEqual(
      samples.map(({ timeMs }) => timeMs),
      [45_000_000, 45_300_000],
    );
  });

  for (const [unit, time] of [
    ['ms', 300_000],
    ['min', 5],
  ]) {
    it(`takes ${unit} from a row of units`, async () => {
      const { samples } = await read(`time,cpu,memory\n${unit},m,MiB\n0,250,512\n${time},250,512`);
      assert.equal(samples[1].timeMs, 300_000);
    });
  }

  it('keeps folders of one name apart as sources', () => {
    const paths = [
      '/t/prod/shop/a.csv',
      '/t/stage/shop/a.csv',
      '/t/prod/shop/b.csv',
      '/t/db/a.csv',
      '/shop/a.csv',
    ];
    assert.deepEqual(sourceNames(paths), ['prod/shop', 'stage/shop', 'prod/shop', 'db', '/shop']);
  });

  it('counts lines across the pieces of a long file', async () => {
    const rows = Array.from({ length: 30_000 }, (_, row) => `${row},1,1Gi\r\n`).join('');
    await assert.rejects(read(`${HEADER}${rows}x,1,1`), /line 30002: "x" is not a time/);
  });

  it('applies the size limit to the decompressed text', async () => {
    const content = gzipSync(PLAIN + '\n'.repeat(2 ** 21));
    await assert.rejects(read(content, { mostBytes: 2 ** 20 }), /more than the limit of 1 MiB/);
  });

  it('finds each CSV file of a folder once, at any depth', async () => {
    const root = join(folder, 'traces');
    mkdirSync(join(root, 'a'), { recursive: true });
    for (const name of ['a/x.CSV.gz', 'a/._x.csv', 'README.md', 'y.csv']) writeFileSync(join(root, name), '');
    const files = await findTraceFiles([root, join(root, 'y.csv')]);
    assert.deepEqual(
      files.map(({ path }) => relative(root, path)),
      ['a/x.CSV.gz', 'y.csv'],
    );
    await assert.rejects(findTraceFiles([join(root, 'absent')]), /absent: no such file/);
  });
});
