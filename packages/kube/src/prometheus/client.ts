import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { unescape } from 'node:querystring';
import { MINUTE_MS, readableDuration, SECOND_MS } from '@snug/core/units';
import { pause } from '@snug/runtime';
import { answerOf, readBody, retryWaitMs, TooLargeError, TooSlowError, type Answer } from './answer.ts';

// Prometheus refuses a range query of more than 11,000 steps.
const MOST_STEPS_PER_QUERY = 10_000;
const REMARK_ON_THE_QUERY = /^PromQL (?:info|warning)/;
// Thanos says this of a time before its oldest data, and also when all of its stores are down.
const NO_STORE = /^No StoreAPIs matched/;
const MOST_RETRIES = 3;
const UNKNOWN_ISSUER = /^UNABLE_TO_(?:VERIFY|GET)_|SELF_SIGNED/;

export interface PrometheusOptions {
  /** The base URL, with any path prefix. */
  address: string;
  /** Accept any server certificate. */
  insecure?: boolean;
  timeoutMs?: number;
  /** Called for each request, so that a rotated token is picked up. */
  bearerToken?: () => string | Promise<string>;
  basicAuth?: { username: string; password: string };
  /** For Mimir, Cortex and the like. */
  tenant?: string;
  onAnswer?: (statusCode: number, durationSeconds: number) => void;
  /** Told when an answer may lack data, as when a remote store is down. Throwing fails the query. */
  onPartialAnswer?: (warning: string) => void;
}

export interface Series {
  labels: Record<string, string>;
  points: [timeMs: number, value: number][];
}

export interface TimeRange {
  startMs: number;
  endMs: number;
  stepMs: number;
}

/** Prometheus's query API. Redirects are not followed, so credentials go to the given address alone. */
export class PrometheusClient {
  /** The address without credentials, for messages. */
  readonly name: string;
  private readonly url: URL;
  private readonly options: PrometheusOptions;

  constructor(options: PrometheusOptions) {
    const address = options.address.trim();
    const withScheme = address.includes('://') ? address : `http://${address}`;
    if (!URL.canParse(withScheme) || !/^https?:/i.test(withScheme)) {
      throw new RangeError('the Prometheus address is not an http or https URL, like http://localhost:9090');
    }
    this.url = new URL(withScheme);
    this.name = this.url.origin + this.url.pathname.replace(/\/+$/, '');
    this.options = options;
  }

  async query(query: string, atMs: number, signal?: AbortSignal): Promise<Series[]> {
    let lacksStore = false;
    const series = await this.ask('query', { query, time: seconds(atMs) }, signal, () => (lacksStore = true));
    if (lacksStore) await this.checkStores(query, signal);
    return series;
  }

  /** A long range is read in parts, so one set of labels may come back more than once, in time order. */
  async queryRange(query: string, range: TimeRange, signal?: AbortSignal): Promise<Series[]> {
    const { startMs, endMs, stepMs } = range;
    if (!(stepMs >= SECOND_MS)) throw new RangeError('the resolution of a history must be at least 1s');
    const parts: Series[][] = [];
    let lacksStore = false;
    for (let fromMs = startMs; fromMs <= endMs; fromMs += MOST_STEPS_PER_QUERY * stepMs) {
      const toMs = Math.min(endMs, fromMs + (MOST_STEPS_PER_QUERY - 1) * stepMs);
      const form = { query, start: seconds(fromMs), end: seconds(toMs), step: seconds(stepMs) };
      parts.push(await this.ask('query_range', form, signal, () => (lacksStore = true)));
    }
    if (lacksStore) await this.checkStores(query, signal);
    return parts.flat();
  }

  /** Only the present tells stores that are down from stores that are younger than the time asked for. */
  private async checkStores(query: string, signal?: AbortSignal): Promise<void> {
    await this.ask('query', { query, time: seconds(Date.now()) }, signal);
  }

  private async ask(
    endpoint: string,
    form: Record<string, string>,
    signal?: AbortSignal,
    onNoStore?: () => void,
  ): Promise<Series[]> {
    const { timeoutMs = 5 * MINUTE_MS, onPartialAnswer } = this.options;
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const { data, warnings, isPartial } = await this.exchange(
        endpoint,
        form,
        signal ? AbortSignal.any([signal, deadline]) : deadline,
      );
      const doubts = warnings?.map(String).filter((one) => !REMARK_ON_THE_QUERY.test(one)) ?? [];
      if (isPartial === true) doubts.push('some of its storage did not answer');
      if (doubts.some((one) => NO_STORE.test(one))) onNoStore?.();
      const warning = doubts.find((one) => !onNoStore || !NO_STORE.test(one));
      if (warning) onPartialAnswer?.(`Prometheus's answer may be partial: ${warning.slice(0, 500)}`);
      return seriesOf(data);
    } catch (cause) {
      const why = deadline.aborted ? `no answer within ${readableDuration(timeoutMs)}` : explain(cause);
      const Failure = [TooLargeError, TooSlowError].find((kind) => cause instanceof kind) ?? Error;
      throw new Failure(`cannot query Prometheus at ${this.name}: ${why}`, { cause });
    }
  }

  private async exchange(
    endpoint: string,
    form: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Answer> {
    for (let retries = 0; ; retries++) {
      const startedMs = performance.now();
      const response = await this.post(endpoint, form, signal);
      const text = await readBody(response);
      this.options.onAnswer?.(response.statusCode ?? 0, (performance.now() - startedMs) / SECOND_MS);
      const waitMs = retries < MOST_RETRIES ? retryWaitMs(response) : undefined;
      if (waitMs === undefined) return answerOf(text, response);
      await pause(waitMs, signal);
    }
  }

  private async post(
    endpoint: string,
    form: Record<string, string>,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const authorization = await this.authorization();
    const headers = {
      'content-type': 'application/x-www-form-urlencoded',
      ...(authorization && { authorization }),
      ...(this.options.tenant && { 'x-scope-orgid': this.options.tenant }),
    };
    const options = { method: 'POST', headers, signal, rejectUnauthorized: !this.options.insecure };
    const transport = this.url.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      transport
        .request(`${this.name}/api/v1/${endpoint}${this.url.search}`, options, resolve)
        .on('error', reject)
        .end(new URLSearchParams(form).toString());
    });
  }

  private async authorization(): Promise<string | undefined> {
    const { bearerToken, basicAuth } = this.options;
    const token = (await bearerToken?.())?.trim();
    if (token) return `Bearer ${token}`;
    const username = basicAuth?.username ?? unescape(this.url.username);
    const password = basicAuth?.password ?? unescape(this.url.password);
    return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
  }
}

function seconds(durationMs: number): string {
  return String(durationMs / SECOND_MS);
}

function explain(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  if (UNKNOWN_ISSUER.test(code ?? '')) return `${message}: name its CA's file in NODE_EXTRA_CA_CERTS`;
  return message || code || String(error);
}

function seriesOf({ result = [] }: Answer['data'] = {}): Series[] {
  return result.map(({ metric = {}, value, values = value ? [value] : [] }) => ({
    labels: metric,
    points: values
      .map(([time, reading]): [number, number] => [Math.round(time * SECOND_MS), Number(reading)])
      .filter(([, reading]) => Number.isFinite(reading)),
  }));
}
