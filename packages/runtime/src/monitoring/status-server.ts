import { createServer, type Server, type ServerResponse } from 'node:http';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { describeError } from '../errors.ts';
import type { Health } from './health.ts';

/** A registry that holds the `process_*` and `nodejs_*` series. */
export function createRegistry(): Registry {
  const registry = new Registry();
  // The default of 10 ms wakes an idle process a hundred times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 500 });
  return registry;
}

/** Serves `/metrics`, `/health-check` and `/readyz` over plain HTTP. */
export function createStatusServer(registry: Registry, health: Health): Server {
  return createServer({ requestTimeout: 10_000, headersTimeout: 5000 }, (request, response) => {
    switch (request.url?.split('?')[0]) {
      case '/metrics':
        return void registry.metrics().then(
          (text) => reply(response, 200, text, registry.contentType),
          (error: unknown) => reply(response, 500, describeError(error)),
        );
      case '/health-check':
        return report(response, health.livenessProblems(), 500);
      case '/readyz':
        return report(response, health.readinessProblems(), 503);
      default:
        return reply(response, 404, 'Not found. Try /metrics, /health-check or /readyz.');
    }
  });
}

function report(response: ServerResponse, problems: string[], failureCode: number): void {
  if (problems.length === 0) reply(response, 200, 'OK');
  else reply(response, failureCode, problems.join('\n'));
}

function reply(
  response: ServerResponse,
  code: number,
  body: string,
  type = 'text/plain; charset=utf-8',
): void {
  response.writeHead(code, { 'content-type': type }).end(body);
}
