import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  Kysely,
  PostgresAdapter,
  PostgresDialect,
  type PostgresDialectConfig,
  PostgresDriver,
  type PostgresPoolClient,
  type TransactionSettings,
} from "kysely";
import type { Db } from "@/lib/store/db";
import type { HandleOptions, PostgresMark } from "@/lib/store/handle";
import { Connections } from "./connections";

const USUAL_PATIENCE_MS = 10_000;

class Driver extends PostgresDriver {
  constructor(
    config: PostgresDialectConfig,
    private readonly fence: HandleOptions["fence"],
  ) {
    super(config);
  }

  override async beginTransaction(connection: DatabaseConnection, settings: TransactionSettings): Promise<void> {
    // By default each statement would see the store anew. In SQLite, one transaction sees one moment.
    if (settings.accessMode === "read only") return super.beginTransaction(connection, { ...settings, isolationLevel: "repeatable read" });
    await super.beginTransaction(connection, settings);
    try {
      await this.fence?.(connection);
    } catch (error) {
      // Kysely rolls back only what began well.
      await connection.executeQuery(CompiledQuery.raw("rollback"));
      throw error;
    }
  }
}

function dialectOn(connections: Connections, { patienceMs = USUAL_PATIENCE_MS, fence }: HandleOptions): Dialect {
  // Kysely's type also asks for cursors, which nothing here uses.
  const config = {
    pool: { connect: () => connections.take(patienceMs) as Promise<unknown> as Promise<PostgresPoolClient>, end: () => connections.end() },
  };
  const mark: PostgresMark = {
    postgresHandle: (changes): Db => new Kysely({ dialect: dialectOn(connections, { patienceMs, fence, ...changes }) }),
  };
  return Object.assign(new PostgresDialect(config), {
    createDriver: () => new Driver(config, fence),
    createAdapter: () => Object.assign(new PostgresAdapter(), mark),
  });
}

export const postgresDialect = (url: string): Dialect => dialectOn(new Connections(url), {});
