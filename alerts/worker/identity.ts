/** A cluster is known by its broker, not by its name in the config. */
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { parseAddress } from "@/lib/rabbitmq/http/address";
import type { Poller } from "@/lib/rabbitmq/poller";
import type { Identity } from "@/lib/store/worker/engine-state";

export function addressesOf({ urls }: ClusterConnection): string[] {
  const addresses = urls.flatMap((url) => {
    try {
      return parseAddress(url, "management").base;
    } catch {
      return []; // The poll reports it.
    }
  });
  return addresses.sort();
}

export const overlap = (one: string[], other: string[]): boolean => one.some((address) => other.includes(address));

/** The broker's name is kept once it is known, since by default each node gives its own. */
export function identityOf(connection: ClusterConnection, known: Identity, brokerName: string | null): Identity {
  const addresses = addressesOf(connection);
  return { addresses, brokerName: (overlap(addresses, known.addresses) && known.brokerName) || brokerName };
}

/** What page keys are made from. The name counts only where two clusters in the config are one broker. */
export function clusterId(name: string, { addresses, brokerName }: Identity, clusters: ClusterConnection[]): string {
  const isShared = clusters.filter((other) => overlap(addresses, addressesOf(other))).length > 1;
  return JSON.stringify([addresses[0], brokerName, isShared && name]);
}

/** Which of some new clusters is this one under another name: one at the same address, or else one whose broker has the same name. */
export async function findSuccessor(
  { addresses, brokerName }: Identity,
  candidates: ClusterConnection[],
  pollerFor: (connection: ClusterConnection) => Poller,
): Promise<ClusterConnection | undefined> {
  const atSameAddress = candidates.find((candidate) => overlap(addresses, addressesOf(candidate)));
  if (atSameAddress || brokerName === null) return atSameAddress;
  const names = candidates.map(async (candidate) => {
    const poller = pollerFor(candidate);
    const { overview } = await poller.poll().finally(() => poller.close());
    return overview.status === "seen" ? overview.value.clusterName : null;
  });
  return candidates[(await Promise.all(names)).indexOf(brokerName)];
}
