name: sparktune
arch: ${ARCH}
version: ${VERSION}
section: utils
maintainer: The sparktune project
description: Makes recurring Apache Spark jobs faster and cheaper
license: Apache-2.0
contents:
  - {src: "${TREE}/bin/sparktune", dst: /usr/bin/sparktune, expand: true}
  - {src: "${TREE}/share/man/man1/*", dst: /usr/share/man/man1/, expand: true}
  - {src: "${TREE}/share/doc/sparktune", dst: /usr/share/doc/sparktune, type: tree, expand: true}
  - {src: "${TREE}/share/bash-completion/completions/sparktune", dst: /usr/share/bash-completion/completions/, expand: true}
  - {src: "${TREE}/share/fish/vendor_completions.d/sparktune.fish", dst: /usr/share/fish/vendor_completions.d/, expand: true}
  - {src: "${TREE}/share/zsh/site-functions/_sparktune", dst: /usr/share/zsh/vendor-completions/, packager: deb, expand: true}
  - {src: "${TREE}/share/zsh/site-functions/_sparktune", dst: /usr/share/zsh/site-functions/, packager: rpm, expand: true}
  - {src: packaging/*.service, dst: /usr/lib/systemd/system/}
  - {src: packaging/sparktune.env, dst: /etc/sparktune/sparktune.env, type: config|noreplace, file_info: {mode: 0600}}
scripts:
  postinstall: packaging/postinstall.sh
  preremove: packaging/preremove.sh
