import { controllerOf, namespaceOf, type Node, type Pod } from '../api/index.ts';
import type { Host, Tenant } from './host.ts';
import { nodeRefusal, pinnedNodeName } from './node-rules.ts';
import { instantiate } from './node-template.ts';
import { DEPLOYMENT_POD_LABEL } from './pod-kinds.ts';
import { addRequests, effectiveRequests, noRequests, requestsOf, type Requests } from './requests.ts';
import type { FitSnapshot } from './snapshot.ts';

/** The most that one pod can have on a node: allocatable, less its daemon and static pods. */
export interface NodeRoom {
  /** A node's name, or `a new node of group <name>`. */
  name: string;
  cpu: number;
  memory: number;
  /** Of that, what daemons that have yet to reach the node will ask for. */
  awaited?: Requests;
}

type DaemonsOn = (node: Node) => readonly Pod[];

interface Shape {
  name: string;
  node: Node;
  room: Requests;
}

interface Memo {
  version: number;
  shapes: Shape[];
  roomsByPlacement: Map<string, NodeRoom[]>;
}

const MOST_REMEMBERED = 2048;
const memos = new WeakMap<FitSnapshot, Memo>();
const shapesOfHosts = new WeakMap<Host, { shape: Shape; daemons: readonly Tenant[] }>();

/**
 * The largest nodes that a pod may run on, present or on offer: none is outdone in both CPU and memory.
 * Takes a pod under admission or one from `replacementOf`. Only daemon and mirror pods need be loaded.
 * Volumes and rules between pods are left out, so that admission and the updater always agree.
 * For a pod that is tied to a node, those of the daemons from `expectedOn` that are not there yet are `awaited`.
 */
export function largestRooms(snapshot: FitSnapshot, pod: Pod, expectedOn?: DaemonsOn): NodeRoom[] {
  if (isOnFargate(pod)) return [];
  const pinned = pinnedNodeName(pod.spec);
  if (pinned !== undefined) return roomOnOwnNode(snapshot, pod, pinned, expectedOn);

  const { shapes, roomsByPlacement } = memoOf(snapshot);
  const { nodeSelector, affinity, tolerations } = pod.spec;
  const devices = Object.entries(effectiveRequests(pod)).filter(
    ([name]) => name !== 'cpu' && name !== 'memory',
  );
  const placement = JSON.stringify([nodeSelector, affinity?.nodeAffinity, tolerations, devices]);
  let rooms = roomsByPlacement.get(placement);
  if (rooms) return rooms;

  rooms = [];
  for (const { name, node, room } of shapes) {
    if (room.memory <= (rooms.at(-1)?.memory ?? 0) || room.cpu <= 0) continue;
    const hasDevices = devices.every(([device, count]) => count <= (room[device] ?? 0));
    if (hasDevices && !nodeRefusal(pod.spec, node)) rooms.push({ name, cpu: room.cpu, memory: room.memory });
  }
  if (roomsByPlacement.size >= MOST_REMEMBERED) roomsByPlacement.clear();
  roomsByPlacement.set(placement, rooms);
  return rooms;
}

/** A cordon or a taint keeps new pods off a node, while one that runs there can still grow in place. */
export function roomOnClosedNode(snapshot: FitSnapshot, pod: Pod): NodeRoom | undefined {
  const host = snapshot.hosts.get(pod.spec.nodeName ?? '');
  if (!host || isOnFargate(pod) || !nodeRefusal({ ...pod.spec, nodeName: undefined }, host.node))
    return undefined;
  return roomOnOwnNode(snapshot, pod, host.name)[0];
}

/** Fargate makes a node to measure for each pod. */
function isOnFargate({ spec }: Pod): boolean {
  return spec.schedulerName === 'fargate-scheduler';
}

function roomOnOwnNode(
  snapshot: FitSnapshot,
  pod: Pod,
  nodeName: string,
  expectedOn?: DaemonsOn,
): NodeRoom[] {
  const host = snapshot.hosts.get(nodeName);
  if (!host) return [];
  const identity = (each: Pod): string =>
    controllerOf(each)?.uid ?? `${namespaceOf(each)}/${each.metadata.name}`;
  const others = host.load.daemons.filter((daemon) => identity(daemon.pod) !== identity(pod));
  const { cpu, memory } = roomBeside(others, host.allocatable);
  if (cpu <= 0 || memory <= 0) return [];
  if (!expectedOn) return [{ name: nodeName, cpu, memory }];
  const room = {
    name: nodeName,
    cpu,
    memory,
    // It walks every DaemonSet, and only a pod that outgrows its node asks.
    get awaited(): Requests | undefined {
      const present = new Set([pod, ...others.map((daemon) => daemon.pod)].map(identity));
      const absent = expectedOn(host.node).filter((daemon) => !present.has(identity(daemon)));
      if (absent.length === 0) return undefined;
      return absent.reduce((sum, daemon) => addRequests(sum, effectiveRequests(daemon)), noRequests());
    },
  };
  return [room];
}

/** A Deployment's pod can move even when it is marked as a daemon, so admission need not watch any of them. */
function roomBeside(residents: readonly { pod: Pod; requests: Requests }[], allocatable: Requests): Requests {
  return residents
    .filter(({ pod }) => pod.metadata.labels?.[DEPLOYMENT_POD_LABEL] === undefined)
    .reduce((room, { requests }) => addRequests(room, requests, -1), { ...allocatable });
}

function shapeOf(host: Host): Shape {
  const {
    name,
    node,
    allocatable,
    load: { daemons },
  } = host;
  const known = shapesOfHosts.get(host);
  if (known?.daemons === daemons) return known.shape;
  const shape = { name, node, room: roomBeside(daemons, allocatable) };
  shapesOfHosts.set(host, { shape, daemons });
  return shape;
}

function memoOf(snapshot: FitSnapshot): Memo {
  const known = memos.get(snapshot);
  if (known?.version === snapshot.shapeVersion) return known;
  const present = [...snapshot.hosts.values()].map(shapeOf);
  const offered = snapshot.offers.map((template) => {
    const name = `a new node of group ${template.group}`;
    const { node, pods } = instantiate(template, name);
    const residents = pods.map((pod) => ({ pod, requests: effectiveRequests(pod) }));
    return { name, node, room: roomBeside(residents, requestsOf(node.status?.allocatable)) };
  });
  const shapes = [...present, ...offered].sort(
    (a, b) => b.room.cpu - a.room.cpu || b.room.memory - a.room.memory,
  );
  const memo = { version: snapshot.shapeVersion, shapes, roomsByPlacement: new Map() };
  memos.set(snapshot, memo);
  return memo;
}
