import { readDocuments, textAt } from '../loose-yaml.ts';
import { readSwitch } from '../setting-values.ts';

export interface KwokSettings {
  groupBy: { from: 'labels' | 'annotations'; key: string };
  skipTaint: boolean;
  /** Absent when the cluster's own nodes are the templates. */
  templates?: { name: string; key: string };
}

/** The `config` key of the cluster autoscaler's `kwok-provider-config`. Unknown fields are ignored. */
export function readKwokSettings(text: string, source: string): KwokSettings {
  const [config] = readDocuments(text, source);
  const problem = (what: string): Error => new Error(`${source}: ${what}`);

  const origin = textAt(config, 'readNodesFrom').toLowerCase();
  if (origin !== 'configmap' && origin !== 'cluster')
    throw problem(`set readNodesFrom to configmap or cluster, not ${JSON.stringify(origin)}`);
  const label = textAt(config, 'nodegroups', 'fromNodeLabelKey');
  const annotation = textAt(config, 'nodegroups', 'fromNodeAnnotationKey');
  if (!label === !annotation) {
    throw problem('set exactly one of nodegroups.fromNodeLabelKey and nodegroups.fromNodeAnnotationKey');
  }
  const name = textAt(config, 'configmap', 'name');
  if (origin === 'configmap' && !name) throw problem('set configmap.name to the ConfigMap of the templates');
  return {
    groupBy: label ? { from: 'labels', key: label } : { from: 'annotations', key: annotation },
    skipTaint: readSwitch(textAt(config, 'nodes', 'skipTaint'), `${source}: nodes.skipTaint`),
    templates: origin === 'configmap' ? { name, key: textAt(config, 'configmap', 'key') } : undefined,
  };
}
