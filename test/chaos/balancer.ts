import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listen } from '@snug/runtime';

/** Stands in for the Service in front of the admission replicas: each connection goes to one that accepts it. */
export async function startBalancer(ports: () => number[], signal: AbortSignal): Promise<number> {
  const forward = async (client: Socket): Promise<void> => {
    client.on('error', () => {});
    for (const port of ports()) {
      const replica = connect({ port, host: '127.0.0.1', noDelay: true, signal }).on('error', () => {});
      if (await once(replica, 'connect').catch(() => false)) {
        replica.on('close', () => client.destroy());
        client
          .on('close', () => replica.destroy())
          .pipe(replica)
          .pipe(client);
        return;
      }
    }
    client.destroy();
  };
  const server = createServer({ noDelay: true }, (client) => void forward(client));
  signal.addEventListener('abort', () => server.close());
  return listen(server, { host: '127.0.0.1', port: 0 }, 'port 0');
}
