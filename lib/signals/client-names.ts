/** Names for clients and their services, from what a connection tells the broker. */
import type { Connection } from "@/lib/rabbitmq/snapshot";

/** Each is a part of a connection's name that differs between replicas, or between runs of one. */
const VARYING = [
  /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi,
  /\b\d{1,3}([.-]\d{1,3}){3}\b/g,
  // What follows is a host, or a counter such as Spring's.
  /(?<=.)(@|#| on | \().*/g,
  // Kubernetes spells a ReplicaSet's hash and a pod's suffix without vowels, 0, 1 or 3.
  /(-[bcdfghj-np-tv-xz24-9]{6,10})?-[bcdfghj-np-tv-xz24-9]{5}(?![a-z\d])/g,
  /(?<![a-z\d])(?=[a-f]*\d)[0-9a-f]{6,}(?![a-z\d])/gi,
  /(?<![a-z\d])(pid[ _=:-]?)?\d+(?![a-z\d])/gi,
  // "worker1", but not "s3" or "api-v2".
  /(?<=[a-z]{4})\d+(?![a-z\d])/gi,
];

/** Names that a library gives when the application gives none. */
const UNNAMED = /^(undefined|null|none|unknown|(rabbit|caching|spring)?connection(factory)?|mqttjs|auto|paho)?$/i;

/** "billing-worker" from "billing-worker-7d9f8b6c5d-x2k4q". Null where nothing of the application's own is left. */
export function withoutReplicaParts(label: string): string | null {
  const stem = VARYING.reduce((name, part) => name.replace(part, ""), label.slice(0, 200))
    .replace(/[[({]\W*[\])}]/g, "")
    .replace(/([ ._:/-])[ ._:/-]+/g, "$1")
    .replace(/^[ ._:/-]+|[ ._:/-]+$/g, "");
  return UNNAMED.test(stem) ? null : stem;
}

/** "emails@host-1", from the control queue on which that Celery worker listens. */
export const celeryWorkerOf = (queue: string): string | undefined => /^(.+)\.celery\.pidbox$/.exec(queue)?.[1];

export type Client = Pick<Connection, "name" | "host"> & Partial<Pick<Connection, "label" | "user" | "product" | "protocol" | "vhost">>;

/** `queues` are the lasting ones that it consumes. */
export function inferServiceName(client: Client, queues: string[], celeryWorker: string | undefined): string {
  const { label, user, product, protocol, vhost = "/" } = client;
  // An MQTT client's name is a device's own, and so is its queue.
  if (protocol === "mqtt") return `MQTT clients${user ? ` of ${user}` : ""}`;
  const given = celeryWorker ?? label;
  const own = given ? withoutReplicaParts(given) : null;
  if (own !== null && own !== "celery") return own;

  // Separate applications have separate vhosts, and can be alike in all else.
  const where = vhost === "/" ? "" : ` in ${vhost}`;
  const [queue] = queues.toSorted();
  if (celeryWorker !== undefined) return `celery${queue === undefined || queue === "celery" ? "" : `-${queue}`}${where}`;
  if (queue !== undefined) return `${queue}-consumer${where}`;
  return `${product ?? "unnamed"} client${user ? ` of ${user}` : ""}${where}`;
}

/** "billing-worker on 10.0.0.7". The port is added where the rest does not tell the connection from others. */
export function describeClient(client: Client, isAmbiguous = false): string {
  const { name, label, host, product } = client;
  const own = label && !UNNAMED.test(label) ? label : null;
  const port = !own || isAmbiguous ? /:(\d+) -> /.exec(name)?.[1] : undefined;
  if (!own && !port && !product) return name;
  return `${own ?? `${product ? `the ${product}` : "the"} client`}${host ? ` on ${host}` : ""}${port ? ` (port ${port})` : ""}`;
}
