import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { MIB, readableAmount, RESOURCES, type Amounts, type Resource } from '@snug/core/units';
import { Problem } from '../parts.tsx';
import { ask } from '../server.ts';
import { RESOURCE_NAMES } from '../wording.ts';

const SETTLE_MS = 200;
// After a change the watch needs a moment to show it; until then the slider keeps its own value.
const ECHO_MS = 3000;

/** Round amounts about evenly spaced on a log scale, so that one slider covers idle and busy. */
const STOPS: Record<Resource, number[]> = {
  cpu: [1, 5, ...[10, 100, 1000].flatMap((unit) => [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8].map((n) => n * unit))],
  memory: [
    1,
    8,
    ...[16, 64, 256, 1024, 4096].flatMap((unit) => [1, 1.25, 1.5, 2, 2.5, 3].map((n) => n * unit)),
  ].map((mebibytes) => mebibytes * MIB),
};

export function UsageControl({ path, usage }: { path: string; usage: Amounts }): JSX.Element {
  const [problem, setProblem] = useState<string>();
  const lastSave = useRef(Promise.resolve());
  // One at a time, or a slow earlier value could land on top of a later one.
  const save = (change: Amounts): Promise<void> =>
    (lastSave.current = lastSave.current.then(() => send(change)));
  const send = async (change: Amounts): Promise<void> => {
    try {
      await ask(path, {
        method: 'PUT',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(change),
      });
      setProblem(undefined);
    } catch (error) {
      setProblem((error as Error).message);
    }
  };
  return (
    <>
      <section class="card usage-control" aria-label="Simulated usage">
        <div>
          <h2>Simulated usage</h2>
          <small>These pods are on kwok nodes. Drag, and watch the loop respond.</small>
        </div>
        {RESOURCES.map((resource) => (
          <Slider key={resource} resource={resource} amount={usage[resource] ?? 0} save={save} />
        ))}
      </section>
      <Problem text={problem} />
    </>
  );
}

function Slider(props: {
  resource: Resource;
  amount: number;
  save: (change: Amounts) => Promise<void>;
}): JSX.Element {
  const { resource, save } = props;
  const [dragged, setDragged] = useState<number>();
  const timers = useRef<number[]>([]);
  const stops = STOPS[resource];
  const amount = dragged ?? props.amount;
  const move = (stop: number): void => {
    setDragged(stops[stop]);
    timers.current.forEach(clearTimeout);
    timers.current = [
      setTimeout(() => void save({ [resource]: stops[stop] }), SETTLE_MS),
      setTimeout(() => setDragged(undefined), ECHO_MS),
    ];
  };
  return (
    <label>
      {RESOURCE_NAMES[resource]}
      <input
        type="range"
        max={stops.length - 1}
        value={Math.max(
          0,
          stops.findLastIndex((stop) => stop <= amount),
        )}
        aria-valuetext={readableAmount(resource, amount)}
        onInput={({ currentTarget }) => move(currentTarget.valueAsNumber)}
      />
      <b aria-hidden="true">{readableAmount(resource, amount)}</b>
    </label>
  );
}
