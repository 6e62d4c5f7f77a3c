// Runs each line's query against GitHub's schema, taking the data from that line's `rootValue`.
const { buildSchema, defaultFieldResolver, graphqlSync } = require("graphql");

const sdl = require("node:fs").readFileSync("schema.graphql", "utf8");
const schema = buildSchema(sdl, { assumeValid: true });

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    /** @type {Record<string, unknown>} */
    const asked = {};
    /** @type {typeof defaultFieldResolver} */
    const fieldResolver = (parent, given, context, info) => {
      asked[info.fieldName] = given;
      return defaultFieldResolver(parent, given, context, info);
    };
    const result = graphqlSync({ schema, fieldResolver, ...JSON.parse(line) });
    console.log(JSON.stringify({ ...result, asked }));
  });
