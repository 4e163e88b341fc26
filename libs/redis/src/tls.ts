import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import {
  checkServerIdentity,
  type ConnectionOptions,
  createSecureContext,
  type PeerCertificate,
} from 'node:tls';
import { invalid, messageOf } from '#core';

/** The TLS settings for the nodes at one address, each of which must prove its own name. */
export class Tls {
  /** For any node. Node checks a certificate against the host that it connects to. */
  readonly options: ConnectionOptions;
  /** The IP addresses of each host name in the URL. */
  readonly #addresses = new Map<string, string[]>();

  constructor(
    given: ConnectionOptions,
    private readonly hosts: string[],
  ) {
    this.options = {
      secureContext: contextOf(given),
      checkServerIdentity: (host, certificate): Error | undefined => this.#check(host, certificate),
      ...given,
    };
  }

  /** Node sends no server name unless told to, and hosted servers route by it. */
  serverNameOf(host: string): ConnectionOptions {
    return isIP(host) ? {} : { servername: this.options.servername ?? host };
  }

  optionsFor(host: string): ConnectionOptions {
    return { ...this.options, ...this.serverNameOf(host) };
  }

  /** Sentinels and clusters give a node by its IP address, where its certificate may have only its name. */
  async resolveHosts(): Promise<void> {
    // A host that does not resolve is reported by the connection to it.
    await Promise.allSettled(
      this.hosts.map(async (host) => {
        const found = await lookup(host, { all: true });
        this.#addresses.set(
          host,
          found.map(({ address }) => address),
        );
      }),
    );
  }

  #check(host: string, certificate: PeerCertificate): Error | undefined {
    const names = this.hosts.filter((name) => this.#addresses.get(name)?.includes(host));
    const isNamed = names.some((name) => !checkServerIdentity(name, certificate));
    return isNamed ? undefined : checkServerIdentity(host, certificate);
  }
}

function contextOf(options: ConnectionOptions): ConnectionOptions['secureContext'] {
  // Node ignores an authority that it cannot read, and then finds every certificate untrusted.
  if ([options.ca ?? []].flat().some((pem) => !pem.includes('-----BEGIN ')))
    throw invalid('the TLS option "ca" holds no certificate in PEM form');
  try {
    return createSecureContext(options);
  } catch (error) {
    throw invalid(`the TLS options cannot be used (${messageOf(error)})`);
  }
}
