#!/usr/bin/env node
require('./launch.js')('start-workflow');
