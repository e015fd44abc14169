import { saveMemoryWhileCalm } from '@snug/runtime';
import { estimationDoubts } from '../flags/doubts.ts';
import { RECOMMENDER_FLAGS } from '../flags/recommender.ts';
import { ROLE_ENVIRONMENT } from '../flags/role.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  flags: RECOMMENDER_FLAGS,
  details: ROLE_ENVIRONMENT,
  ignoresArguments: true,
  async run(invocation) {
    saveMemoryWhileCalm();
    const { runRole } = await import('../wiring/run-role.ts');
    const { recommenderOptionsFrom, storageDoubt } = await import('../wiring/recommender-options.ts');
    const { startRecommender } = await import('@snug/recommender');
    const options = recommenderOptionsFrom(invocation.flags);
    // The shards' Leases take the place of the leader's.
    const flags = {
      ...invocation.flags,
      'leader-elect': invocation.flags['leader-elect'] && !options.sharding,
    };
    return runRole('recommender', RECOMMENDER_FLAGS, { ...invocation, flags }, (context) => {
      for (const doubt of [storageDoubt(flags.storage), ...estimationDoubts(flags)])
        if (doubt) context.log.warn(doubt);
      return startRecommender(context, options);
    });
  },
});
