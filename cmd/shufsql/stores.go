package main

import _ "github.com/shufsql/shufsql/arrowio/blobstore" // for s3:// and https://
