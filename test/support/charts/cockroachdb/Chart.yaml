apiVersion: v2
name: cockroachdb
description: A stand-in with the name, the hooks and the values key of CockroachDB's chart. It runs no database.
version: 12.0.4
