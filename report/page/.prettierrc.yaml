printWidth: 100
objectWrap: collapse
