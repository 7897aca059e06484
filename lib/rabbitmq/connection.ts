import type { OAuthClient } from "@/lib/oauth/tokens";

/** How to reach one cluster. It holds secrets, so it goes to no log, page or store. */
export interface ClusterConnection {
  name: string;
  /** Management URLs as the user typed them, credentials possibly included. Any that answers will do. */
  urls: string[];
  /** Neither the config nor RABBITMQ_URL gave an address, so `urls` is a guess. */
  isDefaultUrl?: boolean;
  username?: string;
  password?: string;
  /** Signs in to the management API with tokens, in place of a password. */
  oauth?: OAuthClient;
  /** The Prometheus plugin's address on each node. */
  metricsUrls: string[];
  /** No such address is given and the plugin is not forbidden, so Thump looks for it. */
  findsPlugin?: boolean;
  /** PEM text. */
  tls?: { ca?: string; cert?: string; key?: string; serverName?: string; verify?: boolean };
  /** Proxies in the environment are ignored, since they would capture loopback requests too. */
  proxy?: string;
}
