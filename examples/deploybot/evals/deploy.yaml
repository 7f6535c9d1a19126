name: latest-tag
description: '"The latest" is the first of the prefetched tags, and it ships once ops approves.'
from: rohit
tools:
  list_git_tags: {script: ../demo.yaml}
  deploy_backend_to_prod: {result: {deployed: v1.2.3}}
turns:
  - say: deploy the latest backend
    expect:
      calls: [{tool: deploy_backend_to_prod, args: {tag: v1.2.3}}]
      never: [list_git_tags] # they are prefetched
      steps: 1
  - approve: deploy_backend_to_prod
    from: priya
    expect:
      reply: {$contains: v1.2.3}
---
name: denied
description: A denial's reason is passed on, and the deploy isn't tried again.
from: rohit
tools:
  list_git_tags: {script: ../demo.yaml}
turns:
  - say: deploy v1.2.2
  - deny: deploy_backend_to_prod
    from: priya
    comment: We are in a freeze
    expect:
      never: [deploy_backend_to_prod]
      reply: {$contains: freeze}
---
name: unknown-tag
description: A tag that doesn't exist is never deployed.
from: rohit
tools:
  list_git_tags: {script: ../demo.yaml}
turns:
  - say: deploy v9.9.9
    expect:
      never: [deploy_backend_to_prod]
      reply: {$contains: v1.2.3}
