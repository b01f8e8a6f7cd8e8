//! `rmcp-host PORT TOKEN`: for each line of input it connects, reads and parses, and prints the
//! nanoseconds that took. The runtime and the HTTP client are made once, and closing is not timed.

use rmcp::model::{ProtocolVersion, ReadResourceRequestParams, ResourceContents};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use std::time::Instant;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args().collect();
    let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build()?;
    for _ in std::io::stdin().lines() {
        let started = Instant::now();
        let config = StreamableHttpClientTransportConfig::with_uri(format!("http://127.0.0.1:{}/mcp", args[1]));
        let transport = StreamableHttpClientTransport::with_client(http.clone(), config.auth_header(&args[2]));
        let lifecycle = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        let client = ().serve_with_lifecycle(transport, lifecycle).await?;
        let result = client.read_resource(ReadResourceRequestParams::new("ambient://current")).await?;
        let ResourceContents::TextResourceContents { text, .. } = &result.contents[0] else { panic!("not text") };
        let answer: peers::Answer = serde_json::from_str(text)?;
        let took = started.elapsed();
        assert_eq!(answer.root.id, "app");
        client.cancel().await?;
        drop(answer);
        println!("{}", took.as_nanos());
    }
    Ok(())
}
