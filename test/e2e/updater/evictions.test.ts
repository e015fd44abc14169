import { concurrently, PATIENT_WEBHOOK, useCluster } from '../../support/index.ts';
import { basicCases } from './cases/basics.ts';
import { controllerCases } from './cases/controllers.ts';
import { holdCases } from './cases/holds.ts';
import { ownerCases } from './cases/owners.ts';
import { roomCases } from './cases/room.ts';

describe('the updater, evicting', function () {
  this.timeout(120_000);
  const cluster = useCluster();
  before(() =>
    Promise.all([
      cluster.start('admission', [PATIENT_WEBHOOK]),
      cluster.start('updater', ['--updater-interval=1h']),
    ]),
  );

  // With hourly sweeps, each of these also shows that the change itself wakes the VPA.
  describe('by mode and budget', () => concurrently(basicCases(cluster)));
  describe('under any owner', () => concurrently(ownerCases(cluster)));
  describe("by its controller's settings", () => concurrently(controllerCases(cluster)));
  describe('only where the replacement has room', () => concurrently(roomCases(cluster)));
  describe('within what the user allows', () => concurrently(holdCases(cluster)));
});
