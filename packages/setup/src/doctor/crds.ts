import { API } from '@snug/kube';
import { someOf } from '@snug/runtime/terminal';
import { missingFields, shippedCrds, type Crd } from '../crds.ts';
import { note, orElse, problem, type Finding } from './finding.ts';
import type { Check } from './survey.ts';

const CURE = 'Run `snug install`. It changes no VPA.';
/** The fields that upstream's CRD lacks, and what is lost with each. */
const OWN_FIELDS = {
  'status.nodeGroups': 'a DaemonSet cannot be sized by node group',
  'status.targetName': "a VPA that is pointed at another workload can give it the old one's size",
};

export const checkCrds: Check = async ({ kube }) => {
  const findings = await Promise.all(
    shippedCrds().map(async (crd) => judgeCrd(await kube.find<Crd>(API.crds, crd.metadata), crd) ?? []),
  );
  return orElse(findings.flat(), 'Both are installed and current.');
};

export function judgeCrd(installed: Crd | undefined, shipped: Crd): Finding | undefined {
  const { name } = shipped.metadata;
  if (!installed) return problem(`${name} is not installed.`, CURE);

  const wanted = shipped.spec.versions.find(({ served }) => served);
  const found = installed.spec.versions.find((version) => version.served && version.name === wanted?.name);
  if (!found || !wanted?.schema) return problem(`${name} does not serve ${wanted?.name}.`, CURE);
  if (wanted.subresources?.status && !found.subresources?.status) {
    return problem(`${name} has no status subresource, so no recommendation can be written.`, CURE);
  }
  const dropped = missingFields(found.schema?.openAPIV3Schema, wanted.schema.openAPIV3Schema);
  const needed = dropped.filter((path) => !Object.keys(OWN_FIELDS).some((own) => path.startsWith(own)));
  if (needed.length > 0) return problem(`${name} is out of date, and drops ${someOf(needed)}.`, CURE);

  const hasColumns = (wanted.additionalPrinterColumns ?? []).every((column) =>
    found.additionalPrinterColumns?.some((present) => present.name === column.name),
  );
  const losses = Object.entries(OWN_FIELDS)
    .filter(([own]) => dropped.some((path) => path.startsWith(own)))
    .map(([, loss]) => loss);
  if (!hasColumns) losses.unshift('`kubectl get vpa -o wide` shows no reason');
  if (losses.length === 0) return undefined;
  const whose = hasColumns ? "an earlier Snug's" : "not Snug's";
  return note(`${name} is ${whose}. It works, but ${losses.join(', and ')}.`, CURE);
}
