import { ADMISSION_FLAGS } from '../flags/admission.ts';
import { ROLE_ENVIRONMENT } from '../flags/role.ts';
import { defineCommand } from '../syntax/index.ts';
import { admissionConfig } from '../wiring/admission-config.ts';

export default defineCommand({
  flags: ADMISSION_FLAGS,
  details: ROLE_ENVIRONMENT,
  ignoresArguments: true,
  async run(invocation) {
    const { runRole } = await import('../wiring/run-role.ts');
    const { startAdmission } = await import('@snug/admission');
    return runRole('admission', ADMISSION_FLAGS, invocation, (context) =>
      startAdmission(context, admissionConfig(invocation, context.kube.isInCluster)),
    );
  },
});
