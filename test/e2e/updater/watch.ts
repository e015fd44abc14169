import assert from 'node:assert/strict';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { adminTls, eventually, type TestCluster } from '../../support/index.ts';

export interface Watch {
  /** Resolves once the watch has passed on all that a list shows now. */
  caughtUp(): Promise<void>;
}

/** Calls back with all the objects after every change, so that no passing state is missed. It ends with the cluster. */
export async function watchObjects(
  cluster: TestCluster,
  listPath: string,
  onChange: (objects: any[], type: string, changed?: any) => void,
): Promise<Watch> {
  const list = () => cluster.api.connection.send('GET', listPath);
  const { items, metadata } = await list();
  const objects = new Map<string, any>(items.map((item: any) => [item.metadata.uid, item]));
  onChange(items, 'LISTED');
  const { ca, cert, key } = adminTls(cluster.kwok.pkiFolder);
  const url = `${cluster.kwok.server}${listPath}&watch=true&resourceVersion=${metadata.resourceVersion}`;
  get(url, { ca, cert, key }, (input) => {
    createInterface({ input })
      .on('error', () => {})
      .on('line', (line) => {
        const { type, object } = JSON.parse(line);
        if (type === 'DELETED') objects.delete(object.metadata.uid);
        else objects.set(object.metadata.uid, object);
        onChange([...objects.values()], type, object);
      });
  }).on('error', () => {});
  return {
    caughtUp: () =>
      eventually(async () => {
        const listed = versionsOf((await list()).items);
        assert.deepEqual(versionsOf([...objects.values()]), listed, 'the watch is behind the list');
      }),
  };
}

function versionsOf(objects: any[]): string[] {
  return objects.map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`).sort();
}
