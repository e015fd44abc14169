export interface ReasonInfo {
  /** What is going on, in one sentence. */
  meaning: string;
  /** What the user can do about it, when there is something. */
  cure?: string;
}

export type ReasonTable = Record<string, ReasonInfo>;
