/** The nodes, and which of them is at fault when the list of them hangs. */
import { seen, type Reading } from "@/lib/rabbitmq/http/reading";
import type { BrokerNode, Part } from "@/lib/rabbitmq/snapshot";
import { PING_VALID_MS, type Addresses } from "./addresses";
import { getMembers, getNodes, nodeWithoutFigures, probeNode } from "@/lib/rabbitmq/management/replies/nodes";

/** A node is unresponsive once it has been silent this long, and this much longer than its slowest peer. */
const SILENT_MS = 5000;
const BEHIND_PEERS_MS = 1500;

export class NodeWatch {
  readonly list: Reading<BrokerNode[]>;
  private readonly members: Reading<BrokerNode[]>;
  private readonly probes = new Map<string, Reading<"running" | "down">>();
  /** What the probes have found since the list last came promptly. */
  private readonly found = new Map<string, BrokerNode["state"]>();

  constructor(private readonly addresses: Addresses) {
    this.list = addresses.reading(getNodes);
    this.members = addresses.reading(getMembers);
  }

  private get known(): BrokerNode[] | undefined {
    return this.list.value ?? this.members.value;
  }

  /** Whether the list is late or came late, as it does while any node hangs. */
  get isSlow(): boolean {
    return this.list.trouble ? this.list.trouble.problem.kind === "timeout" : this.list.tookMs >= BEHIND_PEERS_MS;
  }

  /** Pings each node through the one that still answers. */
  async probe(deadline: number): Promise<void> {
    if (this.list.trouble?.problem.kind === "denied") return;
    if (!this.known) await this.members.read(deadline);
    if (!this.known || this.known.length < 2) return;
    const probes = this.known.map(({ name }) => ({ name, probe: this.probeOf(name) }));
    const answers = await Promise.all(probes.map(async ({ name, probe }) => ({ name, probe, answer: await probe.read(deadline) })));
    for (const { name, answer } of answers) if (answer.status === "seen") this.found.set(name, answer.value);

    const peersTookMs = answers.filter(({ name }) => this.found.get(name) === "running").map(({ probe }) => probe.tookMs);
    if (peersTookMs.length === 0) return;
    const allowedMs = Math.max(SILENT_MS, Math.max(...peersTookMs) + BEHIND_PEERS_MS);
    for (const { name, probe } of answers) {
      const isSilent = probe.isWaiting && Date.now() - probe.askedAt > allowedMs;
      if (isSilent && this.found.get(name) !== "down") this.found.set(name, "unresponsive");
    }
  }

  /** Corrects the node list with the probes' results, or builds it from them if the request failed. */
  conclude(listed: Part<BrokerNode[]>): Part<BrokerNode[]> {
    if (listed.status === "seen") {
      // The broker lists the running nodes before it waits for their figures, so a slow reply is older than the probes.
      if (!this.isSlow) this.found.clear();
      return {
        ...listed,
        value: listed.value.map((node) => (node.state === "running" && this.isAtFault(node) ? this.asFound(node) : node)),
      };
    }
    const canTell = this.addresses.isAlive && this.known?.some((node) => this.isAtFault(node));
    return canTell ? seen(this.known?.map((node) => this.asFound(node)) ?? []) : listed;
  }

  private isAtFault({ name }: BrokerNode): boolean {
    return (this.found.get(name) ?? "running") !== "running";
  }

  /** Alarms and partitions stay as they were last seen: silence does not end them. */
  private asFound({ name, state, memoryAlarm, diskAlarm, partitionedFrom }: BrokerNode): BrokerNode {
    const found = this.found.get(name);
    const now = state === "down" && found !== "running" ? "down" : (found ?? state);
    return { ...nodeWithoutFigures(name, now), memoryAlarm, diskAlarm, partitionedFrom };
  }

  private probeOf(name: string) {
    const probe = this.probes.get(name) ?? this.addresses.reading((client) => probeNode(client, name), PING_VALID_MS);
    this.probes.set(name, probe);
    return probe;
  }
}
