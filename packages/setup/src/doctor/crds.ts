import { API } from '@snug/kube';
import { someOf } from '@snug/runtime/terminal';
import { missingFields, shippedCrds, type Crd } from '../crds.ts';
import { note, orElse, problem, type Finding } from './finding.ts';
import type { Check } from './survey.ts';

const CURE = 'Run `snug install`. It changes no VPA.';
/** The one field that upstream's CRD lacks. */
const OWN_FIELD = 'status.nodeGroups';

export const checkCrds: Check = async ({ kube }) => {
  const findings = await Promise.all(
    shippedCrds().map(async (crd) => judgeCrd(await kube.find<Crd>(API.crds, crd.metadata), crd) ?? []),
  );
  return orElse(findings.flat(), 'Both are installed and current.');
};

function judgeCrd(installed: Crd | undefined, shipped: Crd): Finding | undefined {
  const { name } = shipped.metadata;
  if (!installed) return problem(`${name} is not installed.`, CURE);

  const wanted = shipped.spec.versions.find(({ served }) => served);
  const found = installed.spec.versions.find((version) => version.served && version.name === wanted?.name);
  if (!found || !wanted?.schema) return problem(`${name} does not serve ${wanted?.name}.`, CURE);
  if (wanted.subresources?.status && !found.subresources?.status) {
    return problem(`${name} has no status subresource, so no recommendation can be written.`, CURE);
  }
  const dropped = missingFields(found.schema?.openAPIV3Schema, wanted.schema.openAPIV3Schema);
  const needed = dropped.filter((path) => !path.startsWith(OWN_FIELD));
  if (needed.length > 0) return problem(`${name} is out of date, and drops ${someOf(needed)}.`, CURE);

  const hasColumns = (wanted.additionalPrinterColumns ?? []).every((column) =>
    found.additionalPrinterColumns?.some((present) => present.name === column.name),
  );
  if (hasColumns && dropped.length === 0) return undefined;
  const lacks = '`kubectl get vpa -o wide` shows no reason, and a DaemonSet cannot be sized by node group';
  return note(`${name} is not Snug's. It works, but ${lacks}.`, CURE);
}
