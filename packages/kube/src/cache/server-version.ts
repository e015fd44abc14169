import { poll } from './polled.ts';
import type { WatchContext } from './scope.ts';

const REREAD_MS = 60_000;

/** The API server's minor version, followed through an upgrade. */
export class ServerVersion {
  /** 0 until it is known. */
  minor = 0;
  private readonly firstRead: Promise<void>;

  constructor(private readonly context: WatchContext) {
    this.firstRead = poll(context, REREAD_MS, "read the API server's version", () => this.read());
  }

  /** Also when the first read has failed. */
  async synced(): Promise<void> {
    await this.firstRead;
  }

  private async read(): Promise<void> {
    const { minor, emulationMinor } = await this.context.kube.request<Record<string, string | undefined>>(
      'GET',
      '/version',
    );
    // Some providers write "37+".
    this.minor = Number.parseInt(emulationMinor || minor || '0', 10);
  }
}
