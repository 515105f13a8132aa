import type { Env } from "../../system/files.js";

/** Points programs at the proxy. Loopback stays direct, so that a test reaches the server that it has started. */
export function proxyVariables(port: number, env: Env): Env {
  const [url, direct] = [`http://127.0.0.1:${port}`, "localhost,127.0.0.1,::1"];
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  const withJava = (name: string, ...more: string[]): Env => ({
    [name]: [env[name] ?? [], java, more].flat().join(" "),
  });
  return {
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url, NO_PROXY: direct, no_proxy: direct },
    ...{ ALL_PROXY: undefined, all_proxy: undefined, npm_config_proxy: url, npm_config_https_proxy: url },
    NODE_USE_ENV_PROXY: "1",
    ...withJava("MAVEN_OPTS", "-Daether.connector.http.useSystemProperties=true"),
    ...withJava("GRADLE_OPTS"),
  };
}
