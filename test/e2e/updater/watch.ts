import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { adminTls, type TestCluster } from '../../support/index.ts';

/** Calls back with all the objects after every change, so that no passing state is missed. It ends with the cluster. */
export async function watchObjects(
  cluster: TestCluster,
  listPath: string,
  onChange: (objects: any[], type: string) => void,
): Promise<void> {
  const { items, metadata } = await cluster.api.connection.send('GET', listPath);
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
        onChange([...objects.values()], type);
      });
  }).on('error', () => {});
}
