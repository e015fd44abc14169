export interface InstallContext {
  /** The programs go in its `bin` folder. */
  folder: string;
  env: NodeJS.ProcessEnv;
  progress: (line: string) => void;
  signal?: AbortSignal;
}

/** One way to get a program. */
export interface Source {
  /** Its folder in the cache, shared by the programs that one install brings. */
  id: string;
  /** Completes "Getting etcd ...". */
  how: string;
  version: string;
  /** Why this machine cannot use the source; undefined if it can. */
  obstacle(env: NodeJS.ProcessEnv): string | undefined;
  install(context: InstallContext): Promise<void>;
}
