#!/usr/bin/env node
// The `deploywright` command.
import { main } from "@deploywright/cli";

void main();
