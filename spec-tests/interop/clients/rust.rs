//! The official Rust client, driven by lines (see ../README.md). It connects only to a provider.
use rmcp::model::{
    CallToolRequestParams, ClientConfig, ProtocolVersion, ReadResourceRequestParams, SubscriptionFilter,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, SubscriptionEnd};
use rmcp::transport::{StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Value, json};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().collect();
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    let mode = match arguments[1].as_str() {
        "legacy" => ClientLifecycleMode::Initialize,
        "auto" => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
        _ => ClientLifecycleMode::Discover { preferred_versions },
    };
    let descriptor: Value = serde_json::from_slice(&std::fs::read(&arguments[2])?)?;
    let field = |name: &str| descriptor[name].as_str().ok_or("not a descriptor");
    let config = StreamableHttpClientTransportConfig::with_uri(field("endpoint")?).auth_header(field("token")?);
    let transport = StreamableHttpClientTransport::from_config(config);
    let client = ClientConfig::default().serve_with_lifecycle(transport, mode).await?;
    println!("{}", json!(client.peer_info().ok_or("no revision was agreed")?.protocol_version));

    for line in std::io::stdin().lines() {
        match run(&client, &serde_json::from_str(&line?)?).await {
            Err(ServiceError::McpError(error)) => println!("{}", json!({ "error": error.code })),
            result => println!("{}", result?),
        }
    }
    client.cancel().await?;
    Ok(())
}

async fn run(client: &Peer<RoleClient>, command: &Value) -> Result<Value, ServiceError> {
    let name = command[1].as_str().unwrap_or_default().to_owned();
    Ok(match command[0].as_str().unwrap_or_default() {
        "resources" => json!(client.list_resources(None).await?),
        "templates" => json!(client.list_resource_templates(None).await?),
        "tools" => json!(client.list_tools(None).await?),
        "read" => json!(client.read_resource(ReadResourceRequestParams::new(name)).await?),
        "call" => json!(client.call_tool(CallToolRequestParams::new(name)).await?),
        "watch" => {
            let mut watch = client.listen(SubscriptionFilter::builder().resource_subscription(name).build()).await?;
            println!("{}", json!(watch.acknowledged()));
            while let Some(notice) = watch.next().await? {
                println!("{}", json!({ "updated": json!(notice)["params"]["uri"] }));
            }
            json!({ "ended": if matches!(watch.end(), Some(SubscriptionEnd::Graceful(_))) { "graceful" } else { "lost" } })
        }
        other => panic!("unknown command {other}"),
    })
}
