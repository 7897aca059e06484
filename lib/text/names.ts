/** Queues in different vhosts may share a name, so a name or title says its vhost, unless that is the default one. */
export const nameInVhost = (name: string, vhost: string | null): string => (vhost && vhost !== "/" ? `${name} (${vhost})` : name);
