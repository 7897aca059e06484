/** What test clients must do differently from one RabbitMQ version to another. */

export const isAtLeast = (version: string, least: string) => version.localeCompare(least, "en", { numeric: true }) >= 0;

/** From 4.3 the broker refuses transient queues that are not exclusive, and a channel-wide prefetch. */
export const refusesDeprecatedFeatures = (version: string) => isAtLeast(version, "4.3");

/** 4.0 brought a new form of AMQP 1.0 address, and 4.3 refuses the old one. */
export const amqp1Address = (version: string, queue: string) =>
  isAtLeast(version, "4.0") ? `/queues/${encodeURIComponent(queue)}` : `/amq/queue/${queue}`;
