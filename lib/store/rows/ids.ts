import { hash } from "node:crypto";
import type { QueueId } from "@/lib/rabbitmq/snapshot";

export interface QueueRef extends QueueId {
  cluster: string;
}

/** 52 bits of a hash: any process can work an id out, and no table of ids needs keeping or clearing. */
export const idOf = (...parts: (string | number)[]): number => parseInt(hash("sha256", JSON.stringify(parts)).slice(0, 13), 16);

export const queueId = ({ cluster, vhost, name }: QueueRef): number => idOf(cluster, vhost, name);

export const serviceId = ({ cluster, name }: Omit<QueueRef, "vhost">): number => idOf(cluster, name);
