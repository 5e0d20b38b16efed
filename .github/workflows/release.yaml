name: Release
on:
  push:
    tags: ['v*']
permissions:
  contents: read
concurrency: release-${{ github.ref }}
jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  # Apart from publishing, so that the build has no credentials, and a failed push is repeated with the same bytes.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: mamba-org/setup-micromamba@v3
      - run: npm ci --ignore-scripts
      - uses: docker/setup-qemu-action@v3
        with:
          platforms: arm64
      - run: >-
          npm run release -- build --tag "$GITHUB_REF_NAME"
          --registry "ghcr.io/$GITHUB_REPOSITORY_OWNER" --home "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: out
          compression-level: 0

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
      # For keyless signing.
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: mamba-org/setup-micromamba@v3
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: out
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: npm run release -- publish --keyless
      - run: deploy/release/announce.sh "$GITHUB_REF_NAME"
        env:
          GH_TOKEN: ${{ github.token }}
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
