import type { Env } from "../../system/files.js";
import { FALLBACK_POLL_MS, type Topic } from "../store.js";
import type { Address } from "./address.js";
import { Connection } from "./connection.js";

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;

/** Spread out, so that a restarted server is not met by every lane at once. */
export function retryDelay(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
}

/** A process's one connection, made again when it is lost. It carries both transactions and notifications. */
export class Link {
  private connection?: Connection;
  private readonly watchers = new Set<{ topics: Topic[]; onChange: () => void }>();
  private readonly heard = new Set<Topic>();
  private readonly unannounced = new Set<Topic>();
  private queue: Promise<unknown> = Promise.resolve();
  private upkeep?: NodeJS.Timeout;
  private failures = 0;
  private closed = false;

  constructor(
    private readonly address: Address,
    private readonly env: Env,
  ) {}

  /** Callers in this process take turns, since a connection runs one transaction at a time. */
  use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    const result = this.queue.then(async () => work(await this.ready()));
    this.queue = result.catch(() => {});
    return result;
  }

  /** It never fails: the commit before it stands, and what could not be said is said after the next reconnect. */
  async announce(topic: Topic): Promise<void> {
    this.unannounced.add(topic);
    await this.use(async () => {}).catch(() => {});
  }

  watch(topics: Topic[], onChange: () => void): () => void {
    const watcher = { topics, onChange };
    this.watchers.add(watcher);
    if (!this.upkeep || topics.some((topic) => !this.heard.has(topic))) this.checkIn(0);
    return () => {
      this.watchers.delete(watcher);
      if (this.watchers.size === 0) this.checkIn(undefined);
    };
  }

  async close(farewell: (connection: Connection) => Promise<unknown>): Promise<void> {
    await this.queue;
    this.closed = true;
    this.checkIn(undefined);
    if (!this.connection || this.connection.loss) return;
    farewell(this.connection).catch(() => {});
    await this.connection.close();
  }

  private async ready(): Promise<Connection> {
    if (this.closed) throw new Error("The store is closed.");
    if (!this.connection || this.connection.loss) {
      this.heard.clear();
      this.connection = await Connection.open(this.address, this.env, {
        onNotice: (channel) => this.wake((topic) => channel === this.channel(topic)),
        onLoss: () => this.checkIn(retryDelay(0)),
      });
    }
    const { connection } = this;
    const wanted = new Set([...this.watchers].flatMap(({ topics }) => topics));
    const unheard = [...wanted].filter((topic) => !this.heard.has(topic));
    if (unheard.length > 0) {
      await connection.script(unheard.map((topic) => `LISTEN "${this.channel(topic)}"`).join(";"));
      for (const topic of unheard) this.heard.add(topic);
      // What was said while nobody listened is gone, so the watchers must look for themselves.
      this.wake((topic) => unheard.includes(topic));
    }
    for (const topic of [...this.unannounced]) {
      await connection.script(`NOTIFY "${this.channel(topic)}"`);
      this.unannounced.delete(topic);
    }
    return connection;
  }

  /** While anyone watches, finds a dead connection and replaces it. */
  private checkIn(delay: number | undefined): void {
    clearTimeout(this.upkeep);
    this.upkeep = undefined;
    if (delay === undefined || this.closed || this.watchers.size === 0) return;
    const check = async (): Promise<void> => {
      try {
        await this.use((connection) => connection.script("SELECT 1"));
        this.failures = 0;
        this.checkIn(FALLBACK_POLL_MS);
        // The poll covers a writer that is killed between its commit and its announcement.
        if (delay === FALLBACK_POLL_MS) this.wake(() => true);
      } catch {
        // A watcher learns of an outage by looking.
        if (this.failures === 0) this.wake(() => true);
        this.checkIn(retryDelay(++this.failures));
      }
    };
    this.upkeep = setTimeout(check, delay);
  }

  private wake(isAbout: (topic: Topic) => boolean): void {
    for (const { topics, onChange } of [...this.watchers]) if (topics.some(isAbout)) onChange();
  }

  private channel(topic: Topic): string {
    return `${this.address.schema}.${topic}`;
  }
}
