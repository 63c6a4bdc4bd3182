# What Redis gives a script, as far as opgrid uses it. selene.toml names this file.
base: lua51
globals:
  ARGV: {any: true}
  redis.call: {args: [{type: string}, {type: "...", required: false}]}
  redis.pcall: {args: [{type: string}, {type: "...", required: false}]}
  redis.sha1hex: {args: [{type: string}]}
