import { join } from 'node:path';
import { packageRoot } from '@snug/runtime';
import { LiveCluster, type DashboardContext } from './live/live-cluster.ts';
import { serveDashboard, type DashboardServer } from './server/server.ts';

export function startDashboard(context: DashboardContext, port: number): Promise<DashboardServer> {
  return serveDashboard(new LiveCluster(context), port, join(packageRoot(), 'dist', 'dashboard'));
}
